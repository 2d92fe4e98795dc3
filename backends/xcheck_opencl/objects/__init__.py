"""The depth `objects`: pyopencl makes each kind of object, and the raw protocol asks it."""
