-- Groebner bases, a resolution, primary decomposition and big numbers, for Macaulay2.
R = QQ[a..f]
cyclic = n -> ideal append(
    apply(n - 1, k -> sum(n, i -> product(k + 1, j -> R_((i + j) % n)))),
    product(n, i -> R_i) - 1)
print toString gens gb cyclic 5
S = ZZ/32003[x_0..x_9]
print betti res minors(2, genericMatrix(S, 2, 5))
print toString decompose minors(2, genericMatrix(S, 3, 3), Limit => 3)
print sum(toList(1..3000), k -> 1/k)
print(#(set apply(200000, k -> toString(k^3 % 100003))))
exit 0
