def scale(grams, serves, wanted):
    raise NotImplementedError
