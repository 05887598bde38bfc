# Writes an SVG drawing of many shapes, clones and gradients, for Inkscape.
BEGIN {
    print "<svg xmlns='http://www.w3.org/2000/svg' xmlns:xlink='http://www.w3.org/1999/xlink'"
    print "     width='800' height='800'><defs>"
    for (i = 0; i < 50; i++) {
        printf "<linearGradient id='paint%d'><stop stop-color='#%06x'/>", i, i * 327673
        print "<stop offset='1' stop-color='white'/></linearGradient>"
    }
    print "</defs>"
    for (i = 0; i < 4000; i++) {
        x = i * 7919 % 780
        y = i * 6007 % 773
        printf "<g id='group%d' transform='rotate(%d %d %d)'>", i, i % 90, x, y
        printf "<rect id='box%d' x='%d' y='%d' width='18' height='9' rx='2'", i, x, y
        printf " style='fill:url(#paint%d);stroke:black;stroke-width:0.3'/>", i % 50
        printf "<use id='clone%d' xlink:href='#box%d' x='5' y='11'/></g>\n", i, i
    }
    print "</svg>"
}
