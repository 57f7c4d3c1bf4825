grandmother(gaia, zeus).
grandmother(gaia, hera).
grandmother(gaia, demeter).
grandmother(rhea, ares).
grandmother(rhea, hebe).
grandmother(rhea, persephone).
grandmother(hera, harmonia).
