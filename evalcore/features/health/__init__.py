"""Is anything wrong with these vectors?"""
