"""The verdict on whether there are clusters at all."""
