"""Which events may I train on?"""
