"""The parts of the star simulator, which the survey and the validation fields are drawn from."""
