"""Generated functions as machine code, compiled with as much care as their use has repaid."""

from array import array
from collections.abc import Sequence

from cyclone_py.evaluate.renaming import Symmetry
from cyclone_py.native.jit import Library
from cyclone_py.native.search import Code
from cyclone_py.native.symmetry_terms import SymmetryTerms
from cyclone_py.native.system_code import SystemModule

# One state's loops may turn until its successors would fill so many words.
_FUEL_WORDS = 1 << 22


class Program:
    """A function of the module, and those for the symmetries. Raises Unsupported."""

    def __init__(self, module: SystemModule, function: str, symmetries: Sequence[Symmetry] = ()) -> None:
        self._names, profile_words = [function], array("q")
        for symmetry in symmetries:
            as_terms = SymmetryTerms(symmetry, module.system.terms)
            profiles, words = module.profiles(as_terms)
            self._names += [profiles, module.renaming(as_terms)]
            profile_words.append(words)
        self._text, self.line_count = module.text(), module.line_count
        words, sizes = module.layout.words, array("q", [each.size for each in symmetries])
        self.code = Code(array("q"), words, _FUEL_WORDS // (words + 1), len(sizes), sizes, profile_words)
        self._library: Library | None = None
        self._is_optimised = False

    def compiled(self, *, is_worth_optimising: bool) -> Code:
        """It lasts until the next call, and no longer than the program.

        Optimising takes about four times as long, and gives code about twice as fast.
        """
        if self._library is None or (is_worth_optimising and not self._is_optimised):
            self._library, self._is_optimised = (
                Library(self._text, is_optimised=is_worth_optimising),
                is_worth_optimising,
            )
            self.code = self.code._replace(functions=array("q", map(self._library.address, self._names)))
        return self.code
