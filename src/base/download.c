#include "base/download.h"

#include <curl/curl.h>
#include <stdio.h>

enum { PATIENCE_SECONDS = 20, LEAST_BYTES_A_SECOND = 100, MOST_REDIRECTS = 5 };

typedef struct {
    Context *context;
    const char *url;
    double limit;
} Request;

static int on_progress(void *user, curl_off_t total, curl_off_t done, curl_off_t, curl_off_t) {
    const Request *request = user;
    if ((double)done > request->limit)
        return !FAIL(request->context, "the file is far larger than expected");
    return !context_progress(request->context, path_name(request->url), done,
                             total > done ? total : done + 1);
}

static bool transfer(Context *context, FILE *stream, const void *content) {
    const Request *request = content;
    char cause[CURL_ERROR_SIZE] = "";
    CURL *curl = curl_easy_init();
    if (!curl)
        return FAIL(context, "cannot start libcurl");
    curl_easy_setopt(curl, CURLOPT_URL, request->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
    curl_easy_setopt(curl, CURLOPT_MAXREDIRS, (long)MOST_REDIRECTS);
    curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)PATIENCE_SECONDS);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, (long)LEAST_BYTES_A_SECOND);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, stream);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
    curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl_easy_setopt(curl, CURLOPT_XFERINFODATA, request);
    const CURLcode code = curl_easy_perform(curl);
    curl_easy_cleanup(curl);
    return code == CURLE_OK || (code != CURLE_ABORTED_BY_CALLBACK &&
                                FAIL(context, "%s", *cause ? cause : curl_easy_strerror(code)));
}

bool download(Context *context, const char *url, double limit, const char *path) {
    return file_write(context, path, transfer,
                      &(Request){.context = context, .url = url, .limit = limit});
}
