#include "rl/training.h"

#include "core/progress.h"

enum { RECENT_POINTS = 100 };

static void halve(sd_curve *curve) {
    curve->stride *= 2;
    curve->returns.count /= 2;
    curve->regrets.count /= 2;
    double *returns = curve->returns.items, *regrets = curve->regrets.items;
    for (size_t i = 0; i < curve->returns.count; i++)
        returns[i] = (returns[2 * i] + returns[2 * i + 1]) / 2;
    for (size_t i = 0; i < curve->regrets.count; i++) regrets[i] = regrets[2 * i + 1];
}

/* There must be room for it. */
static void add_point(sd_curve *curve) {
    curve->returns.items[curve->returns.count++] = curve->pending_sum / (double)curve->pending;
    if (curve->regrets.items) curve->regrets.items[curve->regrets.count++] = curve->regret;
    curve->pending = 0;
    curve->pending_sum = 0;
}

static void report(const sd_training *training, sd_writer *out) {
    const sd_curve *curve = &training->curve;
    size_t recent = SD_MIN(curve->returns.count, RECENT_POINTS);
    double sum = 0;
    for (size_t i = 1; i <= recent; i++) sum += curve->returns.items[curve->returns.count - i];
    sd_write_int(sd_key(out, "episodes"), (int64_t)training->episodes);
    sd_write_int(sd_key(out, "steps"), (int64_t)training->steps);
    sd_write_real(sd_key(out, "recent_return"), sum / (double)recent);
    if (training->report) training->report(training->learner, out);
}

sd_status sd_training_record_fully(sd_training *training, double earned, double optimum) {
    sd_run *run = training->run;
    sd_curve *curve = &training->curve;
    if (curve->returns.count == SD_MAX_CURVE_POINTS) halve(curve);
    SD_TRY(SD_RESERVE(run, curve->returns, curve->returns.count + 1));
    if (training->environment.optimal)
        SD_TRY(SD_RESERVE(run, curve->regrets, curve->regrets.count + 1));
    training->episodes++;
    curve->pending_sum += earned;
    curve->regret += optimum - earned;
    if (++curve->pending == curve->stride) add_point(curve);
    sd_writer *out = sd_progress_begin(run, false);
    if (out) report(training, out);
    return sd_tick(run, 1);
}

sd_status sd_training_refuse_overflow(const sd_training *training) {
    return sd_invalid(training->run, SD_KEY(NULL, training->experience ? "experience" : "model"),
                      "the rewards add up to more than a number can hold; scale them down");
}

void sd_training_close(sd_training *training) {
    if (training->curve.pending) add_point(&training->curve);
}

static double logged_return(const sd_logged *first, const sd_logged *end, double discount) {
    double earned = 0;
    while (end > first) earned = (--end)->reward + discount * earned;
    return earned;
}

sd_status sd_training_replay(sd_training *training, sd_replay_fn *replay, void *learner) {
    const sd_experience *experience = training->experience;
    const sd_logged *first = experience->steps.items;
    for (size_t i = 0; i < experience->episode_ends.count; i++) {
        const sd_logged *end = experience->steps.items + experience->episode_ends.items[i];
        SD_TRY(replay(learner, first, end));
        double earned = logged_return(first, end, training->environment.discount);
        SD_TRY(sd_training_record(training, earned, 0));
        first = end;
    }
    return SD_OK;
}
