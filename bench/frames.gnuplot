# Draws the frame times of examples/frames. Arguments: libgc's times, Winnow's, and the output.
set terminal svg size 860,340 font "sans-serif,13" background "white"
set output ARG3
set xlabel "Frame, at 120 a second"
set ylabel "Frame time, ms (log scale)"
set logscale y
set yrange [*<0.3:30<*]
set autoscale xfix
set ytics (0.1, 0.3, 1, 3, 10, 30, 100, 300, 1000)
set border 3
set tics nomirror
set grid ytics linecolor "#d0d0d0"
set key outside top center horizontal Left reverse
plot ARG1 with lines linecolor "#d55e00" title "libgc", \
     ARG2 with lines linecolor "#0072b2" title "Winnow, 1 ms budget", \
     1000.0 / 120 with lines linecolor "#404040" dashtype 2 title "Deadline"
