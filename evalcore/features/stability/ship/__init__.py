"""Can the new version replace the old one?"""
