"""What Quoin raises. Each error is also the built-in one that Python code would expect."""


class Error(Exception):
    """The base of all of Quoin's errors. The call that raised it has changed nothing."""

    def __str__(self) -> str:
        # A KeyError would put its message in quotes.
        return " ".join(str(argument) for argument in self.args)


class InvalidError(Error, ValueError):
    """A text, a value, a shape or a dtype does not suit its use."""


class WrongTypeError(InvalidError, TypeError):
    """An object of the wrong type was given."""


class NotFoundError(Error, KeyError, ValueError):
    """No component, system or the like has that name, or an entity lacks the component."""


class UnknownFieldError(NotFoundError, AttributeError):
    """A component has no field of that name."""


class DeadEntityError(Error, LookupError, ValueError):
    """The entity has been despawned, or is null."""


class ConflictError(Error, ValueError):
    """Two things cannot both hold, such as two layouts of one component."""


class CycleError(Error, ValueError):
    """Links, systems or observers would go round in a circle."""


class LimitError(Error, ValueError):
    """A stated limit was passed."""


class ReadOnlyError(Error, ValueError):
    """The values are copies, or the query did not fetch them with `mut`."""


class StateError(Error, RuntimeError):
    """The call is not allowed at this moment, or on this thread."""


class ClosedError(StateError, ValueError):
    """The world, or the object that was used, is closed."""


class StaleBatchError(StateError):
    """A batch was used after it had ended."""


class FileError(Error, OSError):
    """A file could not be read or written, or a port could not be opened."""


class OutOfMemoryError(Error, MemoryError):
    """The world could not get the memory that it needed."""


class LostWriteWarning(RuntimeWarning):
    """A view of a batch's array was written to after the batch had ended."""


class LostDataWarning(UserWarning):
    """A save or a load had to leave something out."""
