"""The claims language: text to statements (`parser`), statements to typed claims (`scope`)."""
