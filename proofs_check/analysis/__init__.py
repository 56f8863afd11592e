"""What `enumerate` and `bounds` find, as plain data that JSON can hold, and as text."""
