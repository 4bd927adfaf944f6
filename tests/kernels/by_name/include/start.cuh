#define START 40
