/* A map of the heap, as an instant event of the trace. Its arguments are:
 *
 *   used_bytes, live_bytes, pinned_bytes    spans; objects; those that must stay where they are
 *   cell_bytes                              the heap is cut into cells of this size,
 *   used[], live[], pinned[]                and these are the same three, in percent of each cell
 *   holes[], hole_bytes[]                   runs of free slots, by size: 16 bytes up, 32 up, ...
 *   rows[], row_types[], row_slot_bytes[]   a few spans, each a string with a character a slot
 *   types[], type_objects[], type_bytes[]   the types that take the most
 *
 * The map after a compaction has the same cells and rows as the map before it. */
#ifndef WN_INSPECT_HEAP_MAP_FORMAT_H
#define WN_INSPECT_HEAP_MAP_FORMAT_H

#define WN_MAP_BEFORE "before compaction"
#define WN_MAP_AFTER "after compaction"
#define WN_MAP_AT_EXIT "at exit"

enum wn_slot_letter { WN_SLOT_FREE = '.', WN_SLOT_LIVE = 'o', WN_SLOT_PINNED = 'P' };

#endif
