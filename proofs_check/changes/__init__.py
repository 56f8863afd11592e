"""What an edit did to each claim: `versions` reads both sides, `comparing` judges, `text` says it."""
