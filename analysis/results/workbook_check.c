#include "analysis/results/workbook_check.h"

#include "sim/base/text.h"

#include <string.h>
#include <zlib.h>

/* The header of an entry, from section 4.3.7 of PKWARE's APPNOTE.TXT. The library fills in its sizes. */
#define ENTRY_SIGNATURE "PK\3\4"
#define DIRECTORY_SIGNATURE "PK\1\2"
enum { SIGNATURE_BYTES = 4, PACKED_AT = 18, UNPACKED_AT = 22, NAME_AT = 26, EXTRA_AT = 28, HEADER_BYTES = 30 };

static uInt little_endian(const unsigned char *bytes, size_t count) {
    uInt value = 0;
    while (count--)
        value = value << 8 | bytes[count];
    return value;
}

static bool closes_its_root(const char *xml) {
    const char *root = *xml ? strchr(xml + 1, '<') : NULL, *last = strrchr(xml, '<');
    if (!root)
        return false;
    const int length = (int)strcspn(root + 1, " />");
    return last == root ? strstr(root, "/>") != NULL
                        : text_starts_with(last, label_format("</%.*s>", length, root + 1).text);
}

static bool part_is_whole(const unsigned char *packed, uInt packed_bytes, uInt unpacked_bytes) {
    char *xml = NEW(char, (size_t)unpacked_bytes + 1);
    z_stream stream = {
        .next_in = (Bytef *)packed, .avail_in = packed_bytes, .next_out = (Bytef *)xml, .avail_out = unpacked_bytes};
    const bool is_whole =
        inflateInit2(&stream, -MAX_WBITS) == Z_OK && inflate(&stream, Z_FINISH) == Z_STREAM_END && closes_its_root(xml);
    inflateEnd(&stream);
    free(xml);
    return is_whole;
}

bool workbook_check_is_whole(const unsigned char *archive, size_t length) {
    size_t at = 0;
    while (at + HEADER_BYTES <= length && !memcmp(archive + at, ENTRY_SIGNATURE, SIGNATURE_BYTES)) {
        const unsigned char *header = archive + at;
        const uInt packed_bytes = little_endian(header + PACKED_AT, 4);
        const size_t start =
            at + HEADER_BYTES + little_endian(header + NAME_AT, 2) + little_endian(header + EXTRA_AT, 2);
        at = start + packed_bytes;
        if (at > length || !part_is_whole(archive + start, packed_bytes, little_endian(header + UNPACKED_AT, 4)))
            return false;
    }
    return at + SIGNATURE_BYTES <= length && !memcmp(archive + at, DIRECTORY_SIGNATURE, SIGNATURE_BYTES);
}
