"""What flows between the stages: the settings, and a pandera schema for each input and output."""
