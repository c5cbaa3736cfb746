"""A seeded run of faults, after which every mention must have one post or one recorded reason."""
