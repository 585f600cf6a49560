#define _DEFAULT_SOURCE

#include "sdk/file/rights.h"

#ifndef _WIN32

#include <errno.h>
#include <stdbool.h>
#include <unistd.h>

#ifdef __linux__

#include <endian.h>
#include <linux/limits.h>
#include <linux/posix_acl.h>
#include <linux/posix_acl_xattr.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"

// The kernel's limits, so that no attribute has to be measured first.
typedef struct attribute_buffers {
    char names[XATTR_LIST_MAX];
    union {
        char value[XATTR_SIZE_MAX];
        struct {
            struct posix_acl_xattr_header header;
            struct posix_acl_xattr_entry
                entries[XATTR_SIZE_MAX / sizeof(struct posix_acl_xattr_entry)];
        } list;
    };
} attribute_buffers;

static bool is_absent(int error) {
    return error == ENODATA || error == ENOTSUP;
}

// These vouch for the old bytes, and would be false of the new ones.
static bool describes_content(const char *name) {
    return strcmp(name, "security.capability") == 0 || strcmp(name, "security.ima") == 0 ||
           strcmp(name, "security.evm") == 0;
}

static int copy_attributes(int file, const char *old_path, attribute_buffers *buffers) {
    ssize_t length = listxattr(old_path, buffers->names, sizeof buffers->names);
    if (length < 0) {
        return is_absent(errno) ? 0 : errno;
    }
    for (const char *name = buffers->names; name < buffers->names + length;
         name += strlen(name) + 1) {
        if (strcmp(name, ACCESS_LIST) == 0 || describes_content(name)) {
            continue;
        }
        ssize_t size = getxattr(old_path, name, buffers->value, sizeof buffers->value);
        bool copied = size >= 0 && fsetxattr(file, name, buffers->value, (size_t)size, 0) == 0;
        // One that only the system may set is no reason to lose the save. A full disk is.
        if (!copied && !is_absent(errno) && errno != EPERM && errno != EACCES) {
            return errno;
        }
    }
    return 0;
}

// Does to an access list what narrow_for_new_group does to a mode. A member of the new group may
// also be in a group that the list names, and have had only that group's rights.
static void narrow_list_for_new_group(struct posix_acl_xattr_entry *entries, size_t count) {
    unsigned for_group = ACL_READ | ACL_WRITE | ACL_EXECUTE;
    unsigned for_others = for_group;
    for (size_t i = 0; i < count; i++) {
        unsigned tag = le16toh(entries[i].e_tag);
        if (tag == ACL_GROUP || tag == ACL_OTHER) {
            for_group &= le16toh(entries[i].e_perm);
        } else if (tag == ACL_GROUP_OBJ || tag == ACL_MASK) {
            for_others &= le16toh(entries[i].e_perm);
        }
    }
    for (size_t i = 0; i < count; i++) {
        unsigned tag = le16toh(entries[i].e_tag);
        if (tag == ACL_GROUP_OBJ) {
            entries[i].e_perm &= htole16((uint16_t)for_group);
        } else if (tag == ACL_OTHER) {
            entries[i].e_perm &= htole16((uint16_t)for_others);
        }
    }
}

static int copy_access_list(int file, const char *old_path, bool has_group, bool *has_list,
                            attribute_buffers *buffers) {
    ssize_t size = getxattr(old_path, ACCESS_LIST, buffers->value, sizeof buffers->value);
    *has_list = size > 0;
    if (size < 0 && !is_absent(errno)) {
        return errno;
    }
    if (!*has_list) {
        // The folder may have handed down a list, which the mode would bring into force.
        return fremovexattr(file, ACCESS_LIST) == 0 || is_absent(errno) ? 0 : errno;
    }
    if (!has_group) {
        size_t entry_bytes = (size_t)size - sizeof buffers->list.header;
        narrow_list_for_new_group(buffers->list.entries,
                                  entry_bytes / sizeof *buffers->list.entries);
    }
    return fsetxattr(file, ACCESS_LIST, buffers->value, (size_t)size, 0) == 0 ? 0 : errno;
}

static int copy_extended(int file, const char *old_path, bool has_group, bool *has_list) {
    attribute_buffers *buffers = malloc(sizeof *buffers);
    if (buffers == NULL) {
        return ENOMEM;
    }
    // The list goes last, as it may take away the right to set the others.
    int error = copy_attributes(file, old_path, buffers);
    if (error == 0) {
        error = copy_access_list(file, old_path, has_group, has_list, buffers);
    }
    free(buffers);
    return error;
}

#else

static int copy_extended(int file, const char *old_path, bool has_group, bool *has_list) {
    (void)file;
    (void)old_path;
    (void)has_group;
    *has_list = false;
    return 0;
}

#endif

// The new group's members were among the others, and the old group's now are. So both classes get
// only what both had.
static mode_t narrow_for_new_group(mode_t mode) {
    mode_t shared = (mode >> 3) & mode & S_IRWXO;
    return (mode & S_IRWXU) | shared << 3 | shared;
}

// The one who saves owns the new file, with the rights that they had to the old one.
static mode_t narrow_for_new_owner(mode_t mode, const char *old_path) {
    mode_t had = S_IWUSR;
    if (access(old_path, R_OK) == 0) {
        had |= S_IRUSR;
    }
    if (access(old_path, X_OK) == 0) {
        had |= S_IXUSR;
    }
    return (mode & (S_IRWXG | S_IRWXO)) | had;
}

int qn_file_copy_rights(int file, const char *old_path, const struct stat *old) {
    // One by one, because a user who may not give the file away may still choose its group.
    bool has_group = fchown(file, (uid_t)-1, old->st_gid) == 0;
    bool has_owner = fchown(file, old->st_uid, (gid_t)-1) == 0;

    bool has_list = false;
    int error = copy_extended(file, old_path, has_group, &has_list);
    if (error != 0) {
        return error;
    }

    mode_t mode = old->st_mode;
    if (has_list) {
        // Setting a list sets the mode, whose bits for the group then cap all of its entries.
        struct stat listed;
        if (fstat(file, &listed) != 0) {
            return errno;
        }
        mode = listed.st_mode;
    } else if (!has_group) {
        mode = narrow_for_new_group(mode);
    }
    if (!has_owner) {
        mode = narrow_for_new_owner(mode, old_path);
    }
    // Some file systems have no modes to set, and the file is still worth having there.
    (void)fchmod(file, mode & (S_IRWXU | S_IRWXG | S_IRWXO));
    return 0;
}

#endif
