#include "data/column_names.h"

#include "formats/table.h"

#include <ctype.h>
#include <string.h>

const char *const *const LABEL_NAMES =
    NAME_LIST("label", "labels", "class", "class_name", "target", "category", "species", "digit");

static int plain_letter(char letter) {
    return letter == ' ' || letter == '-' ? '_' : tolower((unsigned char)letter);
}

bool names_agree(const char *first, const char *second) {
    for (; *first && plain_letter(*first) == plain_letter(*second); first++)
        second++;
    return !*first && !*second;
}

bool name_is_one_of(const char *name, const char *const *names) {
    return table_find(&(Table){.columns = 1, .names = (char **)&name}, names) == 0;
}

bool is_label_name(const char *name) {
    for (const char *const *known = LABEL_NAMES; *known; known++)
        if (names_agree(name, *known))
            return true;
    return name_is_one_of(name, LABEL_NAMES);
}

bool is_pixel_name(const char *name) {
    const size_t digits = strspn(name, "0123456789");
    return strncmp(name, "pix", 3) == 0 || (digits > 0 && name[digits] == 'x');
}

bool is_index(const char *text) {
    return *text && strlen(text) < 9 && strspn(text, "0123456789") == strlen(text);
}
