% A canon in all twelve keys, for LilyPond.
\version "2.24.0"
\header { tagline = ##f }

theme = \relative c' {
  c8(\p d e f g4-.) a16 g f e | <d f a>4.\< b'8 c2\f | \tuplet 3/2 { e8 d c } b4~ b8 a g4 |
  \grace a16 f4 e8. d16 c2\fermata |
}

keys = #(make-sequential-music
  (map (lambda (step)
         (ly:music-transpose (ly:music-deep-copy theme)
                             (ly:make-pitch 0 (modulo step 7) (if (< step 7) 0 -1/2))))
       (iota 12)))

\score {
  \new StaffGroup <<
    \new Staff { \keys R1 }
    \new Staff { \clef bass R1 \transpose c c, \keys }
  >>
}
