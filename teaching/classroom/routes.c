/* From a path to whoever its token belongs to, within their rate, to a handler.
 *
 * A path is /ROLE/TOKEN/NAME. A token opens the routes of its own role and its own world, and nothing in a request can
 * name another. */
#include "analysis/report/report.h"
#include "teaching/classroom/classroom_state.h"
#include "teaching/console/words.h"

#include <string.h>

#define JSON_TYPE "application/json"
#define TEXT_TYPE "text/plain; charset=utf-8"

/* For each link. The one to join is shared, so it has the room's. */
static const struct {
    double per_s, burst;
    const char *what;
} rates[RATES] = {{.per_s = 20, .burst = 200, .what = "requests"},
                  {.per_s = 5, .burst = 40, .what = "commands"},
                  {.per_s = 2, .burst = 10, .what = "scrapes"}};

WebReply classroom_refusal(HttpStatus status, const char *text) {
    char *body = memory_checked(strdup(label_format("%s\n", text).text));
    return (WebReply){.status = status, .type = TEXT_TYPE, .body = body, .size = strlen(body)};
}

HttpStatus visit_refuse(Visit *visit, HttpStatus status, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(visit->error.text, sizeof visit->error.text, format, arguments);
    va_end(arguments);
    return status;
}

HttpStatus visit_json(Visit *visit, cJSON *root) {
    char *text = memory_checked(cJSON_PrintUnformatted(root));
    fputs(text, visit->out);
    free(text);
    cJSON_Delete(root);
    return HTTP_OK;
}

HttpStatus visit_page(Visit *visit, const char *template, cJSON *data) {
    visit->type = HTML_TYPE;
    report_print_page(visit->out, template, data);
    cJSON_Delete(data);
    return HTTP_OK;
}

const char *visit_parameter(const Visit *visit, const char *key) {
    const char *value = visit->request->parameter(visit->request->source, key);
    return value ? value : "";
}

/* With single spaces, as a page shows it. */
static const char *tidy_name(const char *given, Arena *arena) {
    char *name = words_tidy(given, arena), *end = name;
    for (const char *at = name; *at;) {
        const size_t space = text_space_length(at);
        if (!space)
            *end++ = *at++;
        else if (*(at += space))
            *end++ = ' ';
    }
    *end = '\0';
    return name;
}

/* The bits of a code point that the first byte of its UTF-8 sequence holds. */
static uint32_t leading_bits(unsigned char byte) {
    if (byte >= 0xF0)
        return byte & 0x07U;
    if (byte >= 0xE0)
        return byte & 0x0FU;
    return byte >= 0xC0 ? byte & 0x1FU : byte & 0x7FU;
}

/* Whether valid UTF-8 has a character that is unseen, or turns the text around it. The two joiners are left out,
 * because Persian and Indic names need them. */
static bool has_hidden_character(const char *text) {
    static const uint32_t ranges[][2] = {{0x80, 0x9F},     {0xAD, 0xAD},     {0x61C, 0x61C},   {0x200B, 0x200B},
                                         {0x200E, 0x200F}, {0x2028, 0x202E}, {0x2060, 0x206F}, {0xFEFF, 0xFEFF}};
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        uint32_t code = leading_bits(*at);
        while ((*++at & 0xC0) == 0x80)
            code = code << 6 | (*at & 0x3FU);
        for (size_t range = 0; range < COUNT_OF(ranges); range++)
            if (code >= ranges[range][0] && code <= ranges[range][1])
                return true;
    }
    return false;
}

const char *visit_new_name(Visit *visit, Arena *arena) {
    const Classroom *room = visit->room;
    const char *name = tidy_name(json_text(visit->body, "name"), arena);
    size_t letters = 0;
    for (const char *at = name; *at; at++)
        letters += (*at & 0xC0) != 0x80;
    bool taken = false;
    for (uint32_t at = 0; at < room->state.trainees; at++)
        taken = taken || strcasecmp(room->trainees[at].name, name) == 0;
    for (uint32_t at = 0; at < room->state.desks; at++)
        taken = taken || strcasecmp(room->desks[at].name, name) == 0;
    if (!letters || letters > LONGEST_NAME)
        error_set(&visit->error, "A name has from 1 to %d characters.", LONGEST_NAME);
    else if (has_hidden_character(name))
        error_set(&visit->error, "That name has a character that cannot be seen. Type it afresh.");
    else if (strcasecmp(name, INSTRUCTOR_NAME) == 0 || strcasecmp(name, "instructor") == 0)
        error_set(&visit->error, "That name is the instructor's.");
    else if (taken)
        error_set(&visit->error, "That name is taken. If it is yours, the instructor has your link.");
    else
        return name;
    return NULL;
}

/* In a time that does not depend on where they differ. */
static bool opens(const Token *token, const char *given) {
    unsigned difference = strlen(given) != sizeof token->text - 1 || !token->text[0];
    for (size_t at = 0, length = strlen(given); at < length && at < sizeof token->text - 1; at++)
        difference |= (unsigned char)(token->text[at] ^ given[at]);
    return !difference;
}

/* The room's lock must be held. */
static Token *identify(Visit *visit, const Route *routes, const char *given) {
    Classroom *room = visit->room;
    if (routes == instructor_routes)
        return opens(&room->instructor, given) ? &room->instructor : NULL;
    if (routes == join_routes && opens(&room->join, given))
        return &room->join;
    for (Trainee *trainee = room->trainees; routes == trainee_routes && trainee < room->trainees + room->state.trainees;
         trainee++)
        if (opens(&trainee->token, given)) {
            visit->trainee = trainee;
            visit->desk = &room->desks[trainee->desk];
            return &trainee->token;
        }
    for (Desk *desk = room->desks; routes != trainee_routes && desk < room->desks + room->state.desks; desk++)
        if (opens(routes == join_routes ? &desk->team : &desk->metrics, given)) {
            visit->desk = desk;
            return routes == join_routes ? &desk->team : &desk->metrics;
        }
    return NULL;
}

static bool allows(Allowance *allowance, double per_s, double burst) {
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now_s = (double)clock.tv_sec + clock_seconds(clock.tv_nsec);
    const double spent = fmax(0, allowance->spent - (now_s - allowance->at_s) * per_s);
    *allowance = (Allowance){.spent = spent + (spent + 1 <= burst), .at_s = now_s};
    return spent + 1 <= burst;
}

static HttpStatus admit(Visit *visit, const Route *routes, const char *given, const char *name, const Route **found) {
    const Route *route = routes;
    while (route && route->name && !text_equal(route->name, name))
        route++;
    pthread_mutex_lock(&visit->room->lock);
    Token *token = route && route->name ? identify(visit, routes, given) : NULL;
    const Rate rate = token ? route->rate : RATE_READ;
    const bool allowed = token && allows(&token->allowances[rate], rates[rate].per_s, rates[rate].burst);
    visit->state = visit->room->state;
    pthread_mutex_unlock(&visit->room->lock);
    *found = route;
    if (!token)
        return visit_refuse(visit, HTTP_NOT_FOUND, "There is no such page. Ask your instructor for the link.");
    if (!allowed)
        return visit_refuse(visit, HTTP_TOO_MANY, "That is too fast: a link may make %.0f %s a second.",
                            rates[rate].per_s, rates[rate].what);
    return route->posts == visit->request->posts
               ? HTTP_OK
               : visit_refuse(visit, HTTP_WRONG_METHOD, "This takes a %s.", route->posts ? "POST" : "GET");
}

static const Route *routes_of(const char *role) {
    if (text_equal(role, "instructor"))
        return instructor_routes;
    if (text_equal(role, "join"))
        return join_routes;
    return text_equal(role, "trainee") ? trainee_routes : NULL;
}

static HttpStatus dispatch(Visit *visit, char *path) {
    const WebRequest *request = visit->request;
    if (text_equal(path, "instructor/")) /* where an instructor's tab shows itself to be */
        return visit_page(visit, "teaching/web/join/return.html", NULL);
    const bool scrapes = text_equal(path, "metrics");
    const char *role = strsep(&path, "/"), *given = strsep(&path, "/");
    const Route *route, *routes = NULL;
    if (scrapes)
        routes = scrape_routes;
    else if (given)
        routes = routes_of(role);
    if (scrapes)
        given = request->bearer ? request->bearer : visit_parameter(visit, "token");
    const char *rest = path ? path : "";
    const HttpStatus status = admit(visit, routes, given, scrapes ? "metrics" : rest, &route);
    if (status != HTTP_OK)
        return status;
    REQUIRE(route);
    if (!scrapes && !path) { /* a page's own requests are relative to its last slash */
        visit->location = label_format("%s/", given);
        return HTTP_MOVED;
    }
    cJSON *body = route->posts ? cJSON_Parse(request->body) : NULL;
    if (route->posts && !cJSON_IsObject(body)) {
        cJSON_Delete(body);
        return visit_refuse(visit, HTTP_BAD_REQUEST, "The body is not a JSON object.");
    }
    visit->body = body;
    if (!route->locks_round) {
        pthread_rwlock_rdlock(&visit->room->round_lock);
        visit->state = room_state(visit->room);
    }
    const HttpStatus handled = route->handler(visit);
    if (!route->locks_round)
        pthread_rwlock_unlock(&visit->room->round_lock);
    cJSON_Delete(body);
    if (handled == HTTP_CANNOT_STORE && routes != instructor_routes) /* the reason names the server's files */
        return visit_refuse(visit, handled, "The server cannot write to its disk. Tell your instructor.");
    return handled;
}

WebReply classroom_answer(Classroom *room, const WebRequest *request) {
    WebReply reply = {0};
    Visit visit = {.room = room, .request = request, .out = memory_stream(&reply.body, &reply.size), .type = JSON_TYPE};
    char *path = memory_checked(strdup(request->path + (*request->path == '/')));
    reply.status = dispatch(&visit, path);
    reply.type = visit.type;
    fclose(visit.out);
    free(path);
    reply.location = visit.location;
    if (reply.status == HTTP_OK || reply.status == HTTP_MOVED)
        return reply;
    free(reply.body);
    return classroom_refusal(reply.status, visit.error.text);
}
