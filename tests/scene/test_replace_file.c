// What a replaced file keeps, and what becomes of the temporary files of other saves.
#define _GNU_SOURCE

#include "sdk/file/replace.h"
#include "support/check.h"
#include "support/folder.h"
#include "support/random.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static size_t count_temporaries(void) {
    glob_t found = {0};
    (void)glob(".quoin-*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static void stop_self(int number) {
    (void)number;
    (void)raise(SIGSTOP);
}

// Gives a process that has stopped in the midst of writing the file.
static pid_t begin_save(const char *path) {
    pid_t saver = fork();
    if (saver == 0) {
        setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, 2});
        (void)signal(SIGXFSZ, stop_self);
        _exit(qn_file_replace(path, "other", 5) != NULL);
    }
    int status = 0;
    assert_true(saver > 0 && waitpid(saver, &status, WUNTRACED) == saver && WIFSTOPPED(status));
    return saver;
}

static void kill_save(pid_t saver) {
    assert_true(kill(saver, SIGKILL) == 0 && waitpid(saver, NULL, 0) == saver);
}

static void a_killed_save_is_cleared_up_and_a_running_one_is_not(void **state) {
    (void)state;
    pid_t first = begin_save("first");
    pid_t second = begin_save("second");
    const char *cause = qn_file_replace("mine", "a", 1);
    size_t beside_two = count_temporaries();
    kill_save(first);
    (void)qn_file_replace("mine", "b", 1);
    size_t beside_one = count_temporaries();
    kill_save(second);
    assert_null(cause);
    assert_int_equal(beside_two, 2);
    assert_int_equal(beside_one, 1);

    write_file(".quoin-1-2.tmp.txt", "a user's");
    write_file(".quoin-notes.tmp", "a user's");
    assert_null(qn_file_replace("mine", "c", 1));
    assert_int_equal(remove(".quoin-1-2.tmp.txt") + remove(".quoin-notes.tmp"), 0);
    assert_int_equal(count_temporaries(), 0);
}

static void saves_side_by_side_all_succeed(void **state) {
    (void)state;
    pid_t savers[4];
    for (size_t i = 0; i < COUNT_OF(savers); i++) {
        savers[i] = fork();
        if (savers[i] == 0) {
            bool failed = false;
            for (int round = 0; round < 25; round++) {
                failed |= qn_file_replace("shared", "whole", 5) != NULL;
            }
            _exit(failed);
        }
    }
    for (size_t i = 0; i < COUNT_OF(savers); i++) {
        int status = -1;
        assert_int_equal(waitpid(savers[i], &status, 0), savers[i]);
        assert_int_equal(status, 0);
    }
    assert_int_equal(count_temporaries(), 0);
}

#ifdef __linux__

#include <grp.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

static void extended_attributes_are_kept(void **state) {
    (void)state;
    write_file("tagged", "old");
    if (setxattr("tagged", "user.author", "ann", 3, 0) != 0) {
        skip();
    }
    assert_int_equal(setxattr("tagged", "user.empty", "", 0, 0), 0);
    assert_null(qn_file_replace("tagged", "new", 3));
    char value[8] = "";
    assert_int_equal(getxattr("tagged", "user.author", value, sizeof value), 3);
    assert_string_equal(value, "ann");
    assert_int_equal(getxattr("tagged", "user.empty", value, sizeof value), 0);
}

enum {
    OWNER = 5001,
    SAVER,
    LISTED_USER,
    STRANGER,
    FILE_GROUP = 6001,
    SAVER_GROUP,
    LISTED_GROUP,
    NO_GROUP,
    GROUP_SETS = 8, // a bit for each of the three groups
};

static void become(uid_t user, gid_t first_group, unsigned group_set) {
    gid_t groups[3];
    size_t count = 0;
    for (unsigned i = 0; i < COUNT_OF(groups); i++) {
        if (group_set & 1U << i) {
            groups[count++] = FILE_GROUP + i;
        }
    }
    assert_int_equal(setresuid(0, 0, 0), 0);
    assert_int_equal(setgroups(count, groups), 0);
    assert_int_equal(setresgid(first_group, first_group, 0), 0);
    assert_int_equal(setresuid(user, user, 0), 0);
}

// Asks the system, so the test has no rules of its own to get wrong.
static unsigned rights_of(uid_t user, gid_t first_group, unsigned group_set) {
    become(user, first_group, group_set);
    unsigned rights = 0;
    for (unsigned right = X_OK; right <= R_OK; right <<= 1) {
        rights |= access("level", (int)right) == 0 ? right : 0;
    }
    become(0, 0, 0);
    return rights;
}

static bool give_random_list(const char *path, const char *name, random_source *random) {
    struct {
        struct posix_acl_xattr_header header;
        struct posix_acl_xattr_entry entries[7];
    } list = {{POSIX_ACL_XATTR_VERSION},
              {{ACL_USER_OBJ, 0, 0},
               {ACL_USER, 0, SAVER},
               {ACL_USER, 0, LISTED_USER},
               {ACL_GROUP_OBJ, 0, 0},
               {ACL_GROUP, 0, LISTED_GROUP},
               {ACL_MASK, 0, 0},
               {ACL_OTHER, 0, 0}}};
    for (size_t i = 0; i < COUNT_OF(list.entries); i++) {
        list.entries[i].e_perm = (uint16_t)random_below(random, 8);
    }
    return setxattr(path, name, &list, sizeof list, 0) == 0;
}

static void try_random_rights(random_source *random) {
    (void)remove("level");
    (void)removexattr(".", "system.posix_acl_default");
    write_file("level", "old");
    assert_int_equal(chown("level", OWNER, FILE_GROUP), 0);
    assert_int_equal(chmod("level", (mode_t)random_below(random, 01000)), 0);
    if (random_below(random, 2)) {
        assert_true(give_random_list("level", "system.posix_acl_access", random));
    }
    if (random_below(random, 2)) {
        assert_true(give_random_list(".", "system.posix_acl_default", random));
    }
    static const uid_t savers[] = {0, OWNER, SAVER};
    uid_t saver = savers[random_below(random, COUNT_OF(savers))];
    unsigned saver_groups = (unsigned)random_below(random, GROUP_SETS);
    unsigned saver_had = rights_of(saver, SAVER_GROUP, saver_groups);
    unsigned before[2][GROUP_SETS];
    for (unsigned i = 0; i < 2 * GROUP_SETS; i++) {
        before[i % 2][i / 2] = rights_of(LISTED_USER + i % 2, NO_GROUP, i / 2);
    }

    become(saver, SAVER_GROUP, saver_groups);
    bool saved = qn_file_replace("level", "new", 3) == NULL;
    become(0, 0, 0);

    assert_int_equal(saved, (saver_had & W_OK) != 0);
    assert_int_equal(rights_of(saver, SAVER_GROUP, saver_groups) & ~saver_had, 0);
    bool keeps_group = !saved || saver == 0 || (saver_groups & 1);
    struct stat now;
    assert_int_equal(stat("level", &now), 0);
    assert_int_equal(now.st_gid, keeps_group ? FILE_GROUP : SAVER_GROUP);
    assert_int_equal(now.st_uid, saved && saver == SAVER ? SAVER : OWNER);
    for (unsigned i = 0; i < 2 * GROUP_SETS; i++) {
        unsigned had = before[i % 2][i / 2];
        unsigned has = rights_of(LISTED_USER + i % 2, NO_GROUP, i / 2);
        assert_int_equal(has, keeps_group ? had : has & had);
    }
}

static void whoever_saves_nobody_gains_a_right(void **state) {
    (void)state;
    random_source random = {1};
    write_file("level", "old");
    // It takes a user who can act as others, and a file system with access lists.
    if (geteuid() != 0 || chown("level", OWNER, FILE_GROUP) != 0 ||
        !give_random_list("level", "system.posix_acl_access", &random)) {
        skip();
    }
    assert_int_equal(chmod(".", 0777), 0);
    for (int round = 0; round < 300; round++) {
        try_random_rights(&random);
    }
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_killed_save_is_cleared_up_and_a_running_one_is_not),
        cmocka_unit_test(saves_side_by_side_all_succeed),
#ifdef __linux__
        cmocka_unit_test(extended_attributes_are_kept),
        cmocka_unit_test(whoever_saves_nobody_gains_a_right),
#endif
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
