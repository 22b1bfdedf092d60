#include "models/faults/host_table.h"

#include "sim/input/sheet.h"

#include <string.h>
#include <strings.h>

enum { MOST_HOSTS = 1000000 };

typedef struct {
    HostTable *table;
    size_t host, tray; /* columns */
} Reader;

static bool is_header(const char *line) {
    return strcasestr(line, "host") && strcasestr(line, "tray") && strpbrk(line, ",;\t|");
}

/* The column of that name, or else the first such as "Host name". */
static size_t column_of(const Sheet *sheet, const char *word) {
    size_t found = sheet_column(sheet, word);
    for (size_t column = 0; found == SIZE_MAX && column < sheet->header.count; column++)
        found = strcasestr(sheet->header.items[column], word) ? column : found;
    return found;
}

static bool take_row(void *context, const Sheet *sheet, Error *error) {
    Reader *reader = context;
    if (sheet->is_new_header)
        *reader = (Reader){.table = reader->table, .host = column_of(sheet, "host"), .tray = column_of(sheet, "tray")};
    const char *host = sheet_cell(sheet, reader->host), *tray = sheet_cell(sheet, reader->tray);
    if (!*host || !*tray)
        return error_set(error, "this row lacks its host or its tray\nfill in the columns host and tray");
    LIST_PUSH(*reader->table, (HostTray){.host = arena_format(sheet->arena, "%s", host),
                                         .tray = arena_format(sheet->arena, "%s", tray)});
    return reader->table->count <= MOST_HOSTS ||
           error_set(error, "the table has more than %s hosts\nkeep those of the log", label_count(MOST_HOSTS).text);
}

static bool import(Document *document, const cJSON *node, HostTable *table) {
    const char *path = document_file_named(document, node);
    Lines lines = {0};
    Error error;
    bool good = sheet_read_lines(path, document_arena(document), &lines, &error) ||
                document_reject(document, node, "%s", error.text);
    size_t line = sheet_find_header(&lines, is_header);
    good = good &&
           (line < lines.count ||
            document_reject(document, node, "%s has no header\nstart it with the line \"host,tray\"", path)) &&
           (sheet_read_rows((Sheet){.arena = document_arena(document)}, &lines, &line, take_row,
                            &(Reader){.table = table}, &error) ||
            document_reject(document, node, "%s:%zu: %s", path, line + 1, error.text));
    free(lines.items);
    return good;
}

static bool read_members(Document *document, const cJSON *node, HostTable *table) {
    if (!cJSON_IsObject(node))
        return document_reject(document, node,
                               "this cannot be %s\nwrite an object from hosts to trays, or the path of a table",
                               json_kind(node));
    for (const cJSON *member = node->child; member; member = member->next) {
        if (!cJSON_IsString(member))
            return document_reject(document, member, "a tray cannot be %s\nwrite a name such as \"rack3/tray2\"",
                                   json_kind(member));
        LIST_PUSH(*table, (HostTray){.host = member->string, .tray = member->valuestring});
    }
    return true;
}

static int by_host(const void *first, const void *second) {
    return strcasecmp(((const HostTray *)first)->host, ((const HostTray *)second)->host);
}

bool host_table_read(Document *document, const cJSON *node, HostTable *table) {
    const bool was_read = cJSON_IsString(node) ? import(document, node, table) : read_members(document, node, table);
    if (!was_read)
        return false;
    if (!table->count)
        return document_reject(document, node, "this names no hosts\ngive each host its tray, or remove the key");
    qsort(table->items, table->count, sizeof(HostTray), by_host);
    for (const HostTray *row = table->items + 1; row < table->items + table->count; row++)
        if (by_host(row - 1, row) == 0 && strcasecmp(row[-1].tray, row->tray) != 0)
            return document_reject(document, node, "%s is both %s and %s\nkeep one of the two",
                                   text_tidy(row->host).text, text_tidy(row[-1].tray).text, text_tidy(row->tray).text);
    return true;
}

const char *host_table_tray(const HostTable *table, const char *host) {
    const HostTray *found = bsearch(&(HostTray){.host = host}, table->items, table->count, sizeof(HostTray), by_host);
    return found ? found->tray : NULL;
}
