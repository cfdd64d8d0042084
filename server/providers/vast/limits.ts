/** What vast.ai's API specification allows a rental's variables: each, and all together. */
export const MAX_VARIABLE_CHARACTERS = 256;
export const MAX_VARIABLES_CHARACTERS = 32_768;
