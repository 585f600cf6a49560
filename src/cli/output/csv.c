#include "cli/output/csv.h"
#include "sdk/core.h"

#include <string.h>

static bool could_be_formula(const char *text) {
    // The last four are the same signs at full width, which East Asian editions accept.
    static const char *const signs[] = {"=",
                                        "+",
                                        "-",
                                        "@",
                                        "\t",
                                        "\r",
                                        "\n",
                                        "\xEF\xBC\x9D",
                                        "\xEF\xBC\x8B",
                                        "\xEF\xBC\x8D",
                                        "\xEF\xBC\xA0"};
    // An import may trim spaces.
    text += strspn(text, " ");
    for (size_t i = 0; i < QN_COUNT_OF(signs); i++) {
        if (strncmp(text, signs[i], strlen(signs[i])) == 0) {
            return true;
        }
    }
    return false;
}

void csv_write_text(qn_writer *out, const char *text) {
    // Quotes also tell an empty string from no value, and some readers split at `;` or a tab.
    const char *quote = text[0] == '\0' || strpbrk(text, ",\"\r\n;\t") != NULL ? "\"" : "";
    qn_write_text(out, quote);
    qn_write_text(out, could_be_formula(text) ? "'" : "");
    while (*text != '\0') {
        size_t length = strcspn(text, "\"\t\r\n");
        if (length > 0) {
            QN_WRITE_PRINTED(out, qn_print_text, text, length, QN_PRINT_PLAIN);
            text += length;
            continue;
        }
        if (*text == '"') {
            qn_write_text(out, "\"\"");
        } else if (text[0] == '\r' && text[1] != '\n') {
            // Alone, it would let the rest of the text overwrite a terminal's line.
            text_write_printable(out, "\r");
        } else {
            qn_write_bytes(out, text, 1);
        }
        text++;
    }
    qn_write_text(out, quote);
}
