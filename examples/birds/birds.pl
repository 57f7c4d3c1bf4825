% A task in Progol's format: which animals fly?
:- modeh(1, flies(+animal))?
:- modeb(1, bird(+animal))?
:- modeb(1, not(heavy(+animal)))?
animal(wren). animal(swift). animal(rook). animal(gull). animal(emu). animal(vole).
bird(wren). bird(swift). bird(rook). bird(gull). bird(emu). heavy(emu).
flies(wren). flies(swift). flies(rook). flies(gull).
:- flies(emu).
:- flies(vole).
