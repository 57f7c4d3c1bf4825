final([a], a).
final([c], c).
final([e], e).
final([b, c], c).
final([d, e], e).
final([a, b, c], c).
final([c, d, e], e).
final([e, a, b, c], c).
