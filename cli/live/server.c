#include "live/server.h"

#include "live/connections.h"
#include "live/feed.h"
#include "session.h"

#include <arpa/inet.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <microhttpd.h>
#include <netdb.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#define EMBED_PAGE(symbol, file)                                                                   \
    __asm__(".pushsection .rodata\n" #symbol ":\n.incbin \"" TYTO_PAGES "/" file                   \
            "\"\n.byte 0\n.popsection");                                                           \
    extern const char(symbol)[] __attribute__((visibility("hidden")))
EMBED_PAGE(map_live_html, "map_live.html");
EMBED_PAGE(scene_live_html, "scene_live.html");

#define FAREWELL_SECONDS 0.4
/* A file that is played catches up on at most this many seconds. */
#define LONGEST_LAG_S 0.5
enum { WAIT_MS = 100, TOKEN_BYTES = 16, AUDIO_MESSAGES = 256, NAME_SIZE = 256 };

static struct {
    bool wanted;
    char host[NAME_SIZE], port[8];
    char token[2 * TOKEN_BYTES + 1];
    bool is_on_loopback;
    const char *page;
    struct MHD_Daemon *daemon;
    pthread_t thread;
    struct feed lines, audio;
    atomic_bool is_watched, has_ended, is_closing;
} server = {.lines.lock = PTHREAD_MUTEX_INITIALIZER,
            .audio = {.lock = PTHREAD_MUTEX_INITIALIZER, .capacity = AUDIO_MESSAGES}};

static bool read_address(tyto_context *context, const tyto_option *option, const char *text,
                         void *structure) {
    (void)context, (void)option, (void)structure;
    const char *colon = strrchr(text, ':'), *port = colon ? colon + 1 : text;
    int length = colon ? (int)(colon - text) : 0,
        brackets = length > 2 && text[0] == '[' && colon[-1] == ']';
    snprintf(server.host, sizeof server.host, "%.*s",
             length > 0 ? length - 2 * brackets : NAME_SIZE,
             length > 0 ? text + brackets : "127.0.0.1");
    snprintf(server.port, sizeof server.port, "%s", port);
    server.wanted = true;
    return port[0] && strlen(port) == strspn(port, "0123456789") &&
           strtol(port, NULL, 10) <= UINT16_MAX;
}

const struct flags serve_flags = {
    OWN_TABLE({"serve", "[HOST:]PORT",
               "show the results live in a browser; port 0 takes a free one",
               .type = TYTO_OPTION_TEXT, .read = read_address}),
    .target = &server};

bool server_is_wanted(void) {
    return server.wanted;
}

static bool is_loopback(const struct sockaddr *address) {
    return address->sa_family == AF_INET6
               ? IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr)
               : ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
                     IN_LOOPBACKNET;
}

/* Another site's name may be made to point here. Any port will do, since a tunnel may change it. */
static bool names_loopback(const char *host) {
    const char *const names[] = {"localhost", "127.0.0.1", "[::1]", server.host};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        size_t length = strlen(names[i]);
        if (strncasecmp(host, names[i], length) == 0 &&
            (host[length] == '\0' ||
             (host[length] == ':' &&
              host[length + 1 + strspn(host + length + 1, "0123456789")] == '\0'))) {
            return true;
        }
    }
    return false;
}

/* Its time does not tell how much of a guess is right. */
static bool is_token(const char *given) {
    if (!given || strlen(given) != strlen(server.token)) {
        return false;
    }
    int difference = 0;
    for (size_t i = 0; server.token[i]; i++) {
        difference |= given[i] ^ server.token[i];
    }
    return difference == 0;
}

static const char *argument(struct MHD_Connection *connection, const char *name) {
    return MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, name);
}

static bool is_allowed(struct MHD_Connection *connection) {
    const char *host = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Host");
    const char *origin = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Origin");
    if (!host || (origin && (strncmp(origin, "http://", strlen("http://")) != 0 ||
                             strcasecmp(origin + strlen("http://"), host) != 0))) {
        return false;
    }
    /* Loopback is open to every account on the machine, so it needs the token too. */
    return is_token(argument(connection, "token")) &&
           (!server.is_on_loopback || names_loopback(host));
}

/* Takes the response over. */
static enum MHD_Result respond(struct MHD_Connection *connection, unsigned status, const char *type,
                               struct MHD_Response *response) {
    const char *const headers[][2] = {
        {"Content-Type", type},
        {"Cache-Control", "no-store"},
        {"X-Content-Type-Options", "nosniff"},
        {"Referrer-Policy", "no-referrer"},
        {"Cross-Origin-Resource-Policy", "same-origin"},
        {"Content-Security-Policy",
         "default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; connect-src "
         "'self'; img-src data:; frame-ancestors 'none'"},
    };
    if (!response) {
        return MHD_NO;
    }
    for (size_t i = 0; i < sizeof headers / sizeof *headers; i++) {
        MHD_add_response_header(response, headers[i][0], headers[i][1]);
    }
    enum MHD_Result result = MHD_queue_response(connection, status, response);
    MHD_destroy_response(response);
    return result;
}

static struct MHD_Response *fixed_response(const char *text) {
    return MHD_create_response_from_buffer(strlen(text), (void *)text, MHD_RESPMEM_PERSISTENT);
}

/* Without `from`, it gives only the number of the next message. */
static struct MHD_Response *feed_response(struct MHD_Connection *connection, struct feed *feed) {
    const char *from = argument(connection, "from"), *object = argument(connection, "object");
    char *bytes = NULL, next[32];
    size_t size = 0;
    bool has_ended = server.has_ended;
    FILE *out = open_memstream(&bytes, &size);
    if (!out) {
        return NULL;
    }
    snprintf(next, sizeof next, "%" PRIu64,
             feed_copy(feed, object ? (int)strtol(object, NULL, 10) : 0,
                       from ? strtoull(from, NULL, 10) : UINT64_MAX, out));
    struct MHD_Response *response =
        fclose(out) == 0 ? MHD_create_response_from_buffer(size, bytes, MHD_RESPMEM_MUST_COPY)
                         : NULL;
    free(bytes);
    if (response) {
        MHD_add_response_header(response, "Tyto-Next", next);
        MHD_add_response_header(response, "Tyto-Ended", has_ended ? "true" : "false");
    }
    server.is_watched = true;
    return response;
}

// NOLINTBEGIN(readability-non-const-parameter): the library fixes the signature
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *body,
                                  size_t *body_size, void **state) {
    (void)user, (void)version, (void)body, (void)body_size;
    const char *plain = "text/plain; charset=utf-8";
    if (!is_allowed(connection)) {
        return respond(connection, MHD_HTTP_FORBIDDEN, plain,
                       fixed_response("Open the URL that tyto printed.\n"));
    }
    if (strcmp(method, MHD_HTTP_METHOD_GET) != 0) {
        return respond(connection, MHD_HTTP_METHOD_NOT_ALLOWED, plain,
                       fixed_response("Only GET is allowed.\n"));
    }
    if (!*state) { /* an answer to the headers alone would close the connection */
        *state = connection;
        return MHD_YES;
    }
    if (strcmp(path, "/") == 0) {
        return respond(connection, MHD_HTTP_OK, "text/html; charset=utf-8",
                       fixed_response(server.page));
    }
    struct feed *feed = strcmp(path, "/lines") == 0   ? &server.lines
                        : strcmp(path, "/audio") == 0 ? &server.audio
                                                      : NULL;
    return feed ? respond(connection, MHD_HTTP_OK, "application/octet-stream",
                          feed_response(connection, feed))
                : respond(connection, MHD_HTTP_NOT_FOUND, plain,
                          fixed_response("There is no such page.\n"));
}
// NOLINTEND(readability-non-const-parameter)

_Noreturn static void cannot_serve(const char *reason) {
    fprintf(stderr, "tyto: cannot serve on %s, port %s: %s\n", server.host, server.port, reason);
    exit(EXIT_FAILURE);
}

static void draw_token(void) {
    unsigned char bytes[TOKEN_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes) {
        cannot_serve(strerror(errno));
    }
    for (int i = 0; i < TOKEN_BYTES; i++) {
        snprintf(server.token + 2 * i, 3, "%02x", bytes[i]);
    }
}

static int open_listener(void) {
    struct addrinfo *address = NULL;
    int error = getaddrinfo(server.host, server.port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &address);
    if (error != 0) {
        cannot_serve(gai_strerror(error));
    }
    int listener = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 ||
        setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listener, MOST_CONNECTIONS) != 0) {
        error = errno;
        freeaddrinfo(address);
        cannot_serve(strerror(error));
    }
    server.is_on_loopback = is_loopback(address->ai_addr);
    getsockname(listener, address->ai_addr, &address->ai_addrlen);
    getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, server.port, sizeof server.port,
                NI_NUMERICSERV);
    freeaddrinfo(address);
    return listener;
}

static void *serve(void *unused) {
    (void)unused;
    while (!server.is_closing) {
        MHD_run_wait(server.daemon, WAIT_MS);
        end_slow_connections();
    }
    return NULL;
}

void server_start(enum live_page page) {
    server.page = page == MAP_PAGE ? map_live_html : scene_live_html;
    server.lines.capacity = page == MAP_PAGE ? 1 : MOST_MESSAGES;
    draw_token();
    server.daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, NULL, MHD_OPTION_LISTEN_SOCKET, open_listener(),
        MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS, MHD_OPTION_NOTIFY_CONNECTION, on_connection,
        NULL, MHD_OPTION_NOTIFY_COMPLETED, on_answered, NULL, MHD_OPTION_END);
    int error = server.daemon ? pthread_create(&server.thread, NULL, serve, NULL) : errno;
    if (!server.daemon || error != 0) {
        cannot_serve(strerror(error));
    }
    bool brackets = strchr(server.host, ':') != NULL;
    fprintf(stderr, "tyto: the live page is at http://%s%s%s:%s/?token=%s\n", brackets ? "[" : "",
            server.host, brackets ? "]" : "", server.port, server.token);
}

void server_stop(void) {
    if (!server.daemon) {
        return;
    }
    server.has_ended = true;
    usleep(server.is_watched ? (useconds_t)(1e6 * FAREWELL_SECONDS) : 0);
    server.is_closing = true;
    pthread_join(server.thread, NULL);
    MHD_stop_daemon(server.daemon);
    feed_release(&server.lines);
    feed_release(&server.audio);
}

void server_tell(const char *line) {
    feed_add(&server.lines, 0, line, strlen(line), "\n", 1);
}

void server_tell_audio(int id, int64_t first_sample, double rate_hz, const float *samples,
                       int count) {
    const double head[] = {(double)first_sample, rate_hz, count};
    feed_add(&server.audio, id, head, sizeof head, samples, count * sizeof *samples);
}

void keep_pace(double time_s) {
    static double began, last_s = INFINITY;
    if (session.live) {
        return;
    }
    if (time_s <= last_s || clock_seconds() > began + time_s + LONGEST_LAG_S) {
        began = clock_seconds() - time_s;
    }
    last_s = time_s;
    while (clock_seconds() < began + time_s && !session_is_stopping()) {
        usleep((useconds_t)(1e6 * fmin(fmax(began + time_s - clock_seconds(), 0), 0.1)));
    }
}
