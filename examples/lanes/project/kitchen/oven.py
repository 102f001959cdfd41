def celsius(fahrenheit):
    raise NotImplementedError
