// What the name of a table's column says.
#ifndef ONN_DATA_COLUMN_NAMES_H
#define ONN_DATA_COLUMN_NAMES_H

extern const char *const *const LABEL_NAMES;

// Whatever their letter case, and whether blanks, dashes or underscores join their words.
bool names_agree(const char *first, const char *second);
// `names` ends with nullptr.
bool name_is_one_of(const char *name, const char *const *names);

bool is_label_name(const char *name);
bool is_pixel_name(const char *name);
bool is_index(const char *text);

#endif
