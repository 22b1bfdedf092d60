/* Each connection has a thread, and a reply is made in memory before it is sent, so a slow client holds no lock. */
#include "cli/drill/server.h"

#include "cli/arguments/load.h"
#include "cli/drill/gate.h"
#include "cli/drill/session.h"
#include "cli/terminal/terminal.h"

#include <errno.h>
#include <netdb.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define TICK_NS 200000000L

enum { USUAL_PORT = 8470, MOST_CONNECTIONS = 800, CONNECTIONS_OF_ONE_ADDRESS = 200, IDLE_S = 20 };

typedef struct {
    int socket; /* -1 after a failure */
    uint32_t port;
    bool on_loopback;
    Label host; /* as it stands in a link */
} Listener;

static Listener listen_on(const char *address, uint32_t port) {
    struct addrinfo *found;
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    if (getaddrinfo(address, label_format("%u", port).text, &hints, &found) != 0) {
        terminal_error(
            "--listen: \"%s\" is not an address\nwrite one in digits, such as 0.0.0.0 for all of this machine's",
            address);
        return (Listener){.socket = -1};
    }
    Listener listener = {.socket = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0)};
    struct sockaddr_storage bound;
    socklen_t size = sizeof bound;
    Label service;
    if (listener.socket < 0 || setsockopt(listener.socket, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listener.socket, found->ai_addr, found->ai_addrlen) != 0 || listen(listener.socket, SOMAXCONN) != 0 ||
        getsockname(listener.socket, (struct sockaddr *)&bound, &size) != 0 ||
        getnameinfo((struct sockaddr *)&bound, size, listener.host.text, sizeof listener.host.text, service.text,
                    sizeof service.text, NI_NUMERICHOST | NI_NUMERICSERV) != 0) {
        terminal_error("cannot listen on port %u of %s: %s\nchoose another with --port, or 0 for any that is free",
                       port, address, strerror(errno));
        if (listener.socket >= 0)
            close(listener.socket);
        freeaddrinfo(found);
        return (Listener){.socket = -1};
    }
    const char *host = listener.host.text;
    listener.port = (uint32_t)strtoul(service.text, NULL, 10);
    listener.on_loopback = text_starts_with(host, "127.") || text_equal(host, "::1");
    if (text_equal(host, "0.0.0.0") || text_equal(host, "::"))
        gethostname(listener.host.text, sizeof listener.host.text - 1);
    else if (found->ai_family == AF_INET6)
        listener.host = label_format("[%s]", host);
    freeaddrinfo(found);
    return listener;
}

static Classroom *open_room(const Arguments *arguments, const char *folder, bool resumes) {
    Error error;
    Classroom *room = NULL;
    if (resumes) {
        room = classroom_open(folder, &error);
        if (room && (!text_equal(arguments->operand, folder) || arguments->overrides.count))
            fprintf(
                stderr,
                "warning: %s holds a class, which goes on with its own drill: the name, --seed and --set are ignored.\n"
                "Change the drill on the instructor's page, or name a new folder with --out.\n",
                folder);
    } else {
        const StudyRequest request = load_request(arguments);
        LoadedDrill loaded = loading_open(&request, loading_new_seed());
        terminal_diagnostics(loaded.document);
        if (!loaded.scenario) {
            loading_close(&loaded);
            return NULL;
        }
        room = classroom_create(folder, loaded, &error);
    }
    if (!room)
        terminal_error("%s", error.text);
    return room;
}

typedef struct {
    Classroom *room;
    atomic_bool stops;
} Tending;

static void *tend(void *argument) {
    Tending *tending = argument;
    while (!tending->stops) {
        classroom_tend(tending->room);
        nanosleep(&(struct timespec){.tv_sec = 0, .tv_nsec = TICK_NS}, NULL);
    }
    return NULL;
}

/* Until a signal comes. Scoring has a thread of its own, so that no clock waits for it. */
static void run_clock(Classroom *room, const sigset_t *signals) {
    Tending tending = {.room = room};
    pthread_t tender;
    REQUIRE(pthread_create(&tender, NULL, tend, &tending) == 0);
    struct timespec before, now;
    clock_gettime(CLOCK_MONOTONIC, &before);
    while (sigtimedwait(signals, NULL, &(struct timespec){.tv_sec = 0, .tv_nsec = TICK_NS}) < 0) {
        clock_gettime(CLOCK_MONOTONIC, &now);
        classroom_tick(room, (double)(now.tv_sec - before.tv_sec) + clock_seconds(now.tv_nsec - before.tv_nsec));
        before = now;
    }
    tending.stops = true;
    pthread_join(tender, NULL);
}

static void announce(const Classroom *room, const Listener *listener, const char *url, const char *folder,
                     bool resumes) {
    const Label root = url ? label_format("%s%s", url, text_ends_with(url, "/") ? "" : "/")
                           : label_format("http://%s:%u/", listener->host.text, listener->port);
    printf("%s%s\n%s%s\n", root.text, classroom_instructor_path(room).text, root.text, classroom_join_path(room).text);
    fflush(stdout);
    fprintf(stderr,
            "The first link is the instructor's: keep it to yourself. Trainees join by the second.\n"
            "%s in %s. Ctrl-C stops it, and this carries on: rackcast drill %s --serve\n",
            resumes ? "This is the class that was saved" : "The class is saved", folder, folder);
    if (listener->on_loopback && !url)
        fputs("Only this machine can reach it. For a room, see --listen and --url.\n", stderr);
    else if (!listener->on_loopback && !(url && text_starts_with(url, "https:")))
        fputs("warning: without TLS in front, anybody on the network can read the links\n", stderr);
}

static ExitStatus serve(Classroom *room, const Listener *listener, const char *url, const char *folder, bool resumes) {
    const char *authority = url ? strstr(url, "://") + strlen("://") : "";
    Gate gate = {.room = room,
                 .on_loopback = listener->on_loopback,
                 .public_host = label_format("%.*s", (int)strcspn(authority, "/"), authority)};
    Error error;
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    if (!classroom_set_port(room, listener->port, &error)) {
        terminal_error("%s", error.text);
        return EXIT_FAILED;
    }
    /* Through a proxy, all come from one address. */
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL, gate_handle, &gate,
        MHD_OPTION_LISTEN_SOCKET, listener->socket, MHD_OPTION_NOTIFY_COMPLETED, gate_finish, NULL,
        MHD_OPTION_CONNECTION_LIMIT, (unsigned)MOST_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        listener->on_loopback || url ? 0U : (unsigned)CONNECTIONS_OF_ONE_ADDRESS, MHD_OPTION_CONNECTION_TIMEOUT,
        (unsigned)IDLE_S, MHD_OPTION_END);
    if (!daemon) {
        terminal_error("the web server did not start: %s", strerror(errno));
        return EXIT_FAILED;
    }
    announce(room, listener, url, folder, resumes);
    run_clock(room, &signals);
    MHD_stop_daemon(daemon);
    return EXIT_DONE;
}

ExitStatus server_run(const Arguments *arguments) {
    const char *const *values = arguments->values;
    const char *url = values[OPTION_URL];
    const char *address = values[OPTION_LISTEN] ? values[OPTION_LISTEN] : "127.0.0.1";
    const Label fresh = session_new_folder();
    const char *new_folder = values[OPTION_SAVE] ? values[OPTION_SAVE] : fresh.text;
    const char *folder = classroom_exists(arguments->operand) ? arguments->operand : new_folder;
    const bool resumes = classroom_exists(folder);
    uint32_t port = USUAL_PORT;
    if (url && !text_starts_with(url, "http://") && !text_starts_with(url, "https://")) {
        terminal_error("--url: \"%s\" is not a web address\nwrite one such as https://drills.example.org", url);
        return EXIT_BAD_INPUT;
    }
    Classroom *room = resumes ? open_room(arguments, folder, true) : NULL;
    port = room && classroom_port(room) ? classroom_port(room) : port;
    const bool ready = (room || !resumes) &&
                       arguments_read(arguments, OPTION_PORT, &(Param){.type = PARAM_COUNT, .max = UINT16_MAX}, &port);
    const Listener listener =
        ready ? listen_on(text_equal(address, "localhost") ? "127.0.0.1" : address, port) : (Listener){.socket = -1};
    room = listener.socket >= 0 && !resumes ? open_room(arguments, folder, false) : room;
    const ExitStatus status =
        room && listener.socket >= 0 ? serve(room, &listener, url, folder, resumes) : EXIT_BAD_INPUT;
    classroom_close(room);
    return status;
}
