#define TEN 40
