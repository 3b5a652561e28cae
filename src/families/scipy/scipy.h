/* SciPy's sparse matrices, as save_npz, anndata and 10x Genomics store them. */
#ifndef SERCAT_FAMILIES_SCIPY_SCIPY_H
#define SERCAT_FAMILIES_SCIPY_SCIPY_H

/* The factory of a sercat_schema that sees a tensor in such a group. */
const void *scipy_schema(void);
/* The factory of a sercat_encoding that writes what scipy.sparse.load_npz reads. */
const void *scipy_encoding(void);

#endif
