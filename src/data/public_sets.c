#include "data/public_sets.h"

#include "base/download.h"
#include "base/drafts.h"
#include "base/numeric.h"

#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <zlib.h>

enum { FILE_COUNT = 4, MIRROR_COUNT = 2 };
constexpr double LARGEST_FILE = 64e6;

static const char *const FILES[FILE_COUNT] = {
    "t10k-labels-idx1-ubyte.gz", "t10k-images-idx3-ubyte.gz", "train-labels-idx1-ubyte.gz",
    "train-images-idx3-ubyte.gz"};

typedef struct {
    const char *name, *mirrors[MIRROR_COUNT];
    const char
        *sums[FILE_COUNT]; // SHA-256 of the unzipped content, since mirrors zip it differently
} PublicSet;

static const PublicSet SETS[] = {
    {.name = "mnist",
     .mirrors = {"https://ossci-datasets.s3.amazonaws.com/mnist",
                 "https://storage.googleapis.com/cvdf-datasets/mnist"},
     .sums = {"ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2",
              "0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
              "65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
              "ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db"}},
    {.name = "fashion-mnist",
     .mirrors = {"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com",
                 "https://github.com/zalandoresearch/fashion-mnist/raw/master/data/fashion"},
     .sums = {"0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34",
              "5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
              "bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
              "c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888"}},
};

static const PublicSet *set_named(const char *name) {
    for (const PublicSet *set = SETS; set < SETS + COUNT_OF(SETS); set++)
        if (strcasecmp(name, set->name) == 0)
            return set;
    return nullptr;
}

bool public_set_is_known(const char *name) {
    return set_named(name);
}

// Empty for a user with no home.
static const char *cache_folder(Arena *arena) {
    const char *cache = getenv("XDG_CACHE_HOME"), *home = getenv("HOME");
    if (cache && *cache)
        return arena_format(arena, "%s/optonn", cache);
    return home && *home ? arena_format(arena, "%s/.cache/optonn", home) : "";
}

const char *public_set_find(Arena *arena, const char *name) {
    const char *roots[] = {getenv("OPTONN_DATA"), cache_folder(arena), "/usr/share/datasets"},
               *searched = "";
    name = set_named(name)->name;
    for (int i = 0; i < COUNT_OF(roots); i++) {
        if (!roots[i] || !*roots[i])
            continue;
        const char *folder = arena_format(arena, "%s/%s", roots[i], name);
        if (!folder || path_is_folder(folder))
            return folder;
        TRY(searched = arena_format(arena, "%s%s%s", searched, *searched ? ", " : "", folder));
    }
    context_set_error(arena->context, STATUS_BAD_INPUT,
                      "the data set %s is not in %s; run `optonn data fetch %s`, or put its four "
                      "IDX files in DIR/%s and set OPTONN_DATA=DIR",
                      name, searched, name, name);
    return nullptr;
}

static bool check_content(Context *context, const char *path, const char *wanted) {
    SCOPED_ARENA(scratch, context);
    unsigned char *content = NEW(&scratch, unsigned char, (size_t)LARGEST_FILE),
                  sum[SHA256_DIGEST_LENGTH];
    TRY(content);
    gzFile file = gzopen(path, "rbe");
    const int size = file ? gzread(file, content, (unsigned)LARGEST_FILE) : 0;
    const bool closed = file && gzclose(file) == Z_OK;
    SHA256(content, (size_t)MAX(size, 0), sum);
    char found[2 * SHA256_DIGEST_LENGTH + 1];
    for (int i = 0; i < SHA256_DIGEST_LENGTH; i++)
        snprintf(found + 2 * i, 3, "%02x", sum[i]);
    return (closed && strcmp(found, wanted) == 0) ||
           FAIL(context, "the content does not match its checksum");
}

static bool fetch_file(Arena *arena, const PublicSet *set, int file, const char *mirror,
                       const char *folder) {
    Context *context = arena->context;
    const char *path = arena_format(arena, "%s/%s", folder, FILES[file]);
    for (int i = 0; path && i < (mirror ? 1 : MIRROR_COUNT); i++) {
        const char *root = mirror ? mirror : set->mirrors[i],
                   *url = arena_format(arena, "%s%s%s", root, path_ends_with(root, "/") ? "" : "/",
                                       FILES[file]);
        TRY(url);
        if (i > 0)
            context_note(context, "%s; trying another mirror", context->message);
        if (download(context, url, LARGEST_FILE, path) &&
            check_content(context, path, set->sums[file]))
            return true;
        TRY(context->status != STATUS_INTERRUPTED);
        context_prefix_error(context, "%s", url);
    }
    return false;
}

static bool is_fetched(Arena *arena, const PublicSet *set, const char *folder) {
    for (int file = 0; file < FILE_COUNT; file++) {
        const char *path = arena_format(arena, "%s/%s", folder, FILES[file]);
        TRY(path);
        TRY(path_exists(path));
        TRY(check_content(arena->context, path, set->sums[file]));
    }
    return true;
}

json_t *public_set_fetch(Arena *arena, const char *name, const char *mirror, const char *folder) {
    Context *context = arena->context;
    const PublicSet *set = set_named(name);
    TRY(set ||
        REFUSE(context, "'%.80s' cannot be fetched; the sets are mnist and fashion-mnist", name));
    if (!folder) {
        const char *cache = cache_folder(arena);
        TRY(cache);
        TRY(*cache || REFUSE(context, "there is no home folder to keep it in; give --out"));
        TRY(folder = arena_format(arena, "%s/%s", cache, set->name));
    }
    const bool missing = !is_fetched(arena, set, folder);
    if (missing) {
        TRY(folder_check_free(context, folder));
        const char *draft = folder_draft(arena, folder);
        TRY(draft);
        for (int file = 0; file < FILE_COUNT; file++)
            TRY(fetch_file(arena, set, file, mirror, draft));
        TRY(folder_publish(context, draft, folder));
    }
    return json_hold(arena, json_pack("{s:s, s:o?, s:b}", "name", set->name, "folder",
                                      json_string(folder), "downloaded", missing));
}
