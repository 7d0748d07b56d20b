"""From the user's table to clean, sorted, coded cases."""
