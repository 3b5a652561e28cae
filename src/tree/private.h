/* Lets a source file of tree/ use the fields of a node. No other file includes this. */
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
