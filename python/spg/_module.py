"""Loading a file's kernels."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from spg import _native
from spg._errors import ArgumentError, NoSuchKernel
from spg._options import Api, DeviceLike, Folders, Macros, Path, loader, path_of

if TYPE_CHECKING:
    import inspect


class Module:
    """A compiled file. Its kernels are its attributes, or its items by their whole names, as in `["blur<3>"]`."""

    __module__ = "spg"

    def __init__(self, compiled: _native.Compiled) -> None:
        self.__compiled = compiled
        self.__attributes = {attribute: name for name, attribute in compiled.names() if attribute}
        self.__kernels: dict[str, _native.Kernel] = {}

    def __getitem__(self, name: str) -> _native.Kernel:
        if name not in self.__kernels:
            try:
                self.__kernels[name] = self.__compiled.kernel(str(name))
            except ArgumentError as error:
                raise NoSuchKernel(error.message, error.help) from None
        return self.__kernels[name]

    def __getattr__(self, name: str) -> _native.Kernel:
        # Notebooks and `copy` ask for many such names, for each of which slangc would be tried.
        if name.startswith("_") and name not in vars(self).get("_Module__attributes", ()):
            raise NoSuchKernel(f"the module has no kernel `{name}`")
        kernel = vars(self)[name] = self[self.__attributes.get(name, name)]
        return kernel

    def __iter__(self) -> Iterator[str]:
        return (name for name, _ in self.__compiled.names())

    def __dir__(self) -> list[str]:
        return list(self.__attributes)

    def __repr__(self) -> str:
        return f"<spg.Module with {', '.join(self) or 'no kernels'}>"


def load(
    path: Path,
    *,
    include: Folders = (),
    define: Macros | None = None,
    device: DeviceLike | None = None,
    slang_on: Api = "cuda",
) -> Any:
    """Compiles a CUDA or Slang file, unless the cache has it, and gives its `Module`.

    The result is typed as `Any`, so that it can be given the type that `spg stubs` writes. A kernel is native code:
    trust it like a program.
    """
    return Module(loader(include, define, device, slang_on).load(path_of(path)))


def signature(parameters: list[tuple[str, str]]) -> "inspect.Signature":
    from inspect import Parameter, Signature

    named = [Parameter(name, Parameter.KEYWORD_ONLY, annotation=kind) for name, kind in parameters]
    return Signature(named, return_annotation=None)
