/* convert --upgrade: from the stored tree to a view that is the same for all versions, and back. */
#include "declaration/declaration.h"
#include "pipeline/archive.h"

bool archive_upgrade(struct archive *archive)
{
    const struct declaration *declaration = archive->reading.declaration;
    sercat_context *context = archive->context;

    if (!archive->is_declared || archive->reading.schema)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--upgrade needs one cereal archive and its declaration from --types, "
                             "without --many or --schema");
    if (!declaration->root->has_versions)
        return true;
    const sercat_node *view = apply_upgrade_labels(context, declaration, archive->stored)
                                  ? archive->hooks.raise(context, archive->stored)
                                  : NULL;
    if (!view)
        return false;
    const struct application application = {declaration, .is_view = true, .needs_versions = true,
                                            .is_upgrade = true};
    archive->stored = node_keep(context, view);
    return apply_declaration(context, &application, archive->stored);
}
