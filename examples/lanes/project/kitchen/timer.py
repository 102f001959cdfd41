def spoken(minutes):
    raise NotImplementedError
