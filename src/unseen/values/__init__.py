"""The values that data passes through, which every other part shares."""
