/* The C++ text that is compiled after the program's source. */
#include "clang_plugin.h"

/* cereal asks for a class's version only when it saves, so this replaces a function by one that
 * names it. */
#define NAME_VERSION                                 \
    "template <> template <class T> std::uint32_t\n" \
    "sercat_base::loadClassVersion() { return *&cereal::detail::Version<T>::version; }\n"

#define FOR_LOADING                                                           \
    "template <class T> using sercat_owner = std::unique_ptr<T>;\n"           \
    "template <class T> using sercat_functions =\n"                           \
    "  cereal::traits::detail::count_input_serializers<T, sercat_archive>;\n" \
    "template <class T> using sercat_can = cereal::traits::is_input_serializable<T, sercat_archive>;\n" NAME_VERSION

static const char *const archives[] = {
    [PROBE_LOADS_BINARY] =
        "#include <cereal/archives/binary.hpp>\n"
        "typedef cereal::BinaryInputArchive sercat_archive;\n"
        "typedef cereal::InputArchive<sercat_archive, cereal::AllowEmptyClassElision> sercat_base;\n" FOR_LOADING,
    [PROBE_LOADS_TEXT] = "#include <cereal/archives/json.hpp>\n"
                         "typedef cereal::JSONInputArchive sercat_archive;\n"
                         "typedef cereal::InputArchive<sercat_archive> sercat_base;\n" FOR_LOADING,
    [PROBE_SAVES_TEXT] =
        "#include <cereal/archives/json.hpp>\n"
        "typedef cereal::JSONOutputArchive sercat_archive;\n"
        "template <class T> using sercat_owner = const std::unique_ptr<T>;\n"
        "template <class T> using sercat_functions =\n"
        "  cereal::traits::detail::count_output_serializers<T, sercat_archive>;\n"
        "template <class T> using sercat_can = cereal::traits::is_output_serializable<T, sercat_archive>;\n",
};

/*
 * A root without a load function is not loaded, and may be a plain struct. A registered class is
 * loaded in the way that cereal's own binding does it.
 */
static const char loaders[] =
    "typedef cereal::size_type sercat_size;\n"

    "template <class T> void sercat_load(sercat_archive &ar, T *p, std::true_type) { ar(*p); }\n"
    "template <class T> void sercat_load(sercat_archive &, T *, std::false_type) {}\n"
    "template <class T> void sercat_load_root(sercat_archive &ar, T *p) {\n"
    "  sercat_load(ar, p, std::integral_constant<bool, std::is_class<T>::value == false ||\n"
    "    sercat_functions<T>::value != 0>()); }\n";

static const char pointer_loaders[] =
    "template <class T> void sercat_load_owned(sercat_archive &ar, T *, std::true_type) {\n"
    "  sercat_owner<T> p; ar(cereal::memory_detail::make_ptr_wrapper(p)); }\n"
    "template <class T> void sercat_load_owned(sercat_archive &, T *, std::false_type) {}\n"
    "template <class T> void sercat_load_registered(sercat_archive &ar, T *p) {\n"
    "  sercat_load_owned(ar, p, std::integral_constant<bool, !std::is_abstract<T>::value &&\n"
    "    sercat_can<T>::value>()); }\n"
    "template <class B, class D>\n"
    "void sercat_derives(sercat_archive &, B *, D *, std::true_type) {}\n"
    "template <class B, class D>\n"
    "void sercat_derives(sercat_archive &, B *, D *, std::false_type) {}\n";

/* cereal calls prologue() before it loads anything, and so tells the bases that pointers have. */
static const char prologues[] =
    "namespace cereal {\n"
    "template <class T> void prologue(sercat_archive &ar, std::shared_ptr<T> const &)\n"
    "{ sercat_relate(ar, (typename std::remove_cv<T>::type *)0); }\n"
    "template <class T> void prologue(sercat_archive &ar, std::weak_ptr<T> const &)\n"
    "{ sercat_relate(ar, (typename std::remove_cv<T>::type *)0); }\n"
    "template <class T, class D> void prologue(sercat_archive &ar, std::unique_ptr<T, D> const &)\n"
    "{ sercat_relate(ar, (typename std::remove_cv<T>::type *)0); }\n"
    "}\n";

/* Writes a piece for each number below count. Each # in it stands for the number. */
static const char *repeat(sercat_context *context, const char *piece, size_t count)
{
    const char *text = "";

    for (size_t i = 0; i < count; i++)
        text = text_format(context, "%s%s", text,
                           text_replace(context, piece, "#", text_format(context, "%zu", i)));
    return text;
}

const char *probe_roots(const struct analysis *analysis, const char *keyword)
{
    const char *text = "";

    for (size_t i = 0; i < analysis->nroots; i++)
        text = text_format(analysis->context, "%stypedef %s%s sercat_root_%zu;\n", text, keyword,
                           analysis->roots[i].type_text, i);
    return text;
}

/* libclang shows no bases for the instance of a template, so the compiler is asked for them. */
static const char *registered_part(sercat_context *context, struct words types)
{
    const char *names = "";

    for (size_t i = 0; i < types.count; i++)
        names = text_format(context, "%stypedef %s sercat_class_%zu;\n", names, types.items[i], i);
    return text_format(
        context, "%s%s%stemplate <class B> void sercat_relate(sercat_archive &ar, B *b) {\n%s}\n%s",
        pointer_loaders, names,
        /* This spares compiling each class for all the other archives. */
        repeat(context,
               "template <> void cereal::detail::bind_to_archives<sercat_class_#>::"
               "bind(std::false_type) const {}\n",
               types.count),
        repeat(
            context,
            "sercat_derives(ar, b, (sercat_class_# *)0, std::is_base_of<B, sercat_class_#>());\n",
            types.count),
        prologues);
}

const char *probe_text(const struct analysis *analysis)
{
    sercat_context *context = analysis->context;
    struct words registered = analysis->source.registered;

    return text_format(
        context,
        "%s#if __has_include(<cereal/archives/binary.hpp>)\n%s%s%s"
        "void sercat_probe(sercat_archive &ar) {\n%s%s}\n#endif\n",
        probe_roots(analysis, ""), archives[analysis->kind], loaders,
        registered.count > 0 ? registered_part(context, registered) : "",
        repeat(context, "sercat_load_root(ar, (sercat_root_# *)0);\n", analysis->nroots),
        repeat(context, "sercat_load_registered(ar, (sercat_class_# *)0);\n", registered.count));
}
