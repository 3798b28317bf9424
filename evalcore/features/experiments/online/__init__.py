"""Did the online test agree with the offline scores?"""
