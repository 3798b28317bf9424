"""Where do two candidates differ?"""
