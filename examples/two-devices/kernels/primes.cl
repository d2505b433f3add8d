// Adds to the count the primes among the numbers from first on, one for each work-item.
kernel void count_primes(uint first, global uint *count) {
    uint number = first + get_global_id(0);
    bool is_prime = number >= 2;
    for (uint divisor = 2; is_prime && divisor * divisor <= number; divisor++) {
        is_prime = number % divisor != 0;
    }
    if (is_prime) atomic_inc(count);
}
