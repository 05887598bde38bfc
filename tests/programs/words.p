# Builds and sorts a table of words, collecting as it goes, for Parser 3.
@main[]
$counts[^hash::create[]]
^for[round](1;20){
	^for[i](1;9000){
		$word[w^eval(($i * 7919 + $round * 31) % 20011)]
		$counts.$word[$.n(^counts.$word.n.int(0) + 1) $.last[${round}:^word.upper[]]]
	}
	^memory:compact[]
}
$keys[^counts._keys[]]
^keys.sort{$keys.key}
^keys.menu{$keys.key $counts.[$keys.key].n $counts.[$keys.key].last^#0A}
