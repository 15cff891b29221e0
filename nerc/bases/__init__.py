"""Other people's taggers, and earlier models, as the black box under a learner."""
