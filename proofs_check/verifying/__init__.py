"""From claims to verdicts: `examining` issues them, `running` schedules them, `wording` says them."""
