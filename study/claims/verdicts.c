/* The findings in words. Which words are used depends on what the runs showed. */
#include "study/claims/claims.h"

#include <math.h>

/* Fitted over small meshes, a linear cost with a constant taken off comes out a little above 1. */
static const double STEEPEST_LINEAR = 1.25;

static bool kept_bound(const px_claim_verdict *v) {
    return v->within_bound == v->runs;
}

static bool grew_linearly(const px_claim_verdict *v) {
    return fmax(v->exponent, v->worst_exponent) <= STEEPEST_LINEAR;
}

static bool grew_faster(const px_claim_verdict *v) {
    return fmax(v->exponent, v->worst_exponent) > STEEPEST_LINEAR;
}

static bool was_exact(const px_claim_verdict *v) {
    return v->exact == v->runs;
}

/* Ends a sentence with the methods that ran, and pass the test. */
static void name_methods(px_text *text, const px_claim_verdict *verdicts,
                         bool (*test)(const px_claim_verdict *)) {
    const char *separator = "";
    for (px_method method = 0; method < PX_METHOD_COUNT; method++) {
        if (verdicts[method].runs == 0 || !test(&verdicts[method]))
            continue;
        px_text_add(text, "%s%s", separator, px_method_names[method]);
        separator = ", ";
    }
    px_text_add(text, "%s.", *separator ? "" : "none");
}

static const char NO_PAPER[] = "This machine cannot run the published method.";

static void state_bound(px_text *text, const px_claim_verdict *verdicts) {
    const px_claim_verdict *paper = &verdicts[PX_PAPER];
    if (paper->runs == 0)
        px_text_add(text, "%s", NO_PAPER);
    else
        px_text_add(text,
                    "The bound %s. The published method stayed within 2(M+N) moves in %d of %d "
                    "runs, using at most %.1f%% of them.",
                    kept_bound(paper) ? "holds" : "fails", paper->within_bound, paper->runs,
                    100 * px_share_of_bound(paper->most_moves));

    for (px_method method = 0; method < PX_MEMORY; method++)
        if (verdicts[method].runs > 0)
            px_text_add(text, " At worst, %s took %.2f times the bound.", px_method_names[method],
                        px_share_of_bound(verdicts[method].most_moves));
}

static void state_growth(px_text *text, const px_claim_verdict *verdicts) {
    bool achieved = false;
    for (px_method method = 0; method < PX_METHOD_COUNT; method++)
        achieved |= grew_linearly(&verdicts[method]) && was_exact(&verdicts[method]);
    px_text_add(text, "Exact resampling in O(M+N) moves %s.",
                achieved ? "is achieved" : "is not achieved");

    const char *lead = " For a rotation, the cost grows as the side to the power";
    for (px_method method = 0; method <= PX_MEMORY; method++) {
        if (isnan(verdicts[method].exponent))
            continue;
        px_text_add(text, "%s %.2f by %s", lead, verdicts[method].exponent,
                    px_method_names[method]);
        lead = ",";
    }

    px_text_add(text,
                "%s Costs that grew more than linearly on some map: ", *lead == ',' ? "." : "");
    name_methods(text, verdicts, grew_faster);
}

static void state_correctness(px_text *text, const px_claim_verdict *verdicts) {
    const px_claim_verdict *paper = &verdicts[PX_PAPER];
    if (paper->runs == 0)
        px_text_add(text, "%s", NO_PAPER);
    else
        px_text_add(text, "The published method is %s. It lost pixels in %d of %d runs.",
                    was_exact(paper) ? "correct" : "not correct", paper->runs - paper->lossless,
                    paper->runs);

    px_text_add(text, " Exact in every run: ");
    name_methods(text, verdicts, was_exact);
}

char *px_state_finding(const px_claims *claims, int number) {
    static void (*const statements[PX_VERDICT_COUNT])(px_text *, const px_claim_verdict *) = {
        state_bound, state_growth, state_correctness};
    px_claim_verdict verdicts[PX_METHOD_COUNT];
    for (px_method method = 0; method < PX_METHOD_COUNT; method++)
        verdicts[method] = px_judge(claims, method);

    px_text text = {0};
    statements[number](&text, verdicts);
    return px_text_finish(&text);
}

static void judge_paper(px_text *text, const px_claims *claims) {
    px_claim_verdict paper = px_judge(claims, PX_PAPER);
    if (!paper.most_lost) {
        px_text_add(text, "This machine cannot rotate a frame by the published method.");
        return;
    }

    px_text_add(text, "On a mesh without a torus, the published method %s 2(M+N) moves, ",
                kept_bound(&paper) ? "keeps within" : "can exceed");
    if (paper.lossless == paper.runs)
        px_text_add(text, "and loses no pixel.");
    else
        px_text_add(text,
                    "but it loses pixels: up to %.0f%% of them in a rotation, at %d° and %d×%d.",
                    100 * px_share_lost(paper.most_lost), paper.most_lost->angle,
                    paper.most_lost->size.width, paper.most_lost->size.height);
}

static void judge_route(px_text *text, const px_claims *claims) {
    px_claim_verdict route = px_judge(claims, PX_ROUTE);
    if (route.runs == 0) {
        px_text_add(text, "This machine cannot run a planned route.");
        return;
    }

    px_text_add(text,
                "A route planned beforehand was exact in %d of %d runs on that mesh, took at most "
                "%.2f × 2(M+N) moves, and in %d runs came within %g × the least possible + %d.",
                route.exact, route.runs, px_share_of_bound(route.most_moves), route.near_floor,
                PX_NEAR_FLOOR_FACTOR, PX_NEAR_FLOOR_EXTRA);
}

static void judge_costs(px_text *text, const px_claims *claims) {
    int wins[PX_BILL_COUNT] = {0};
    int compared = 0;
    px_experiment pattern = px_cost_pattern(PX_PRESET, PX_ROUTE, PX_LENS_MAP);
    for (; pattern.machine < claims->machines.count; pattern.machine++) {
        int side = px_costed_side(claims, pattern.machine);
        compared += !isnan(px_cost_against_memory(claims, &pattern, side, px_bills));
        for (int bill = 0; bill < PX_BILL_COUNT; bill++)
            wins[bill] += px_cost_against_memory(claims, &pattern, side, &px_bills[bill]) < 1;
    }

    px_text_add(text,
                "With all I/O and the plan's loading counted, the route corrects one frame for a "
                "lens in fewer cycles than memory on %d of %d machines and with less energy on %d, "
                "and %d frames in fewer cycles on %d and with less energy on %d.",
                wins[PX_CYCLES_OF_ONE], compared, wins[PX_ENERGY_OF_ONE], PX_MANY_FRAMES,
                wins[PX_CYCLES_OF_MANY], wins[PX_ENERGY_OF_MANY]);
}

char *px_state_verdict(const px_claims *claims, int number) {
    static void (*const sentences[PX_VERDICT_COUNT])(px_text *, const px_claims *) = {
        judge_paper, judge_route, judge_costs};
    px_text text = {0};
    sentences[number](&text, claims);
    return px_text_finish(&text);
}
