//go:build !purego

#include "textflag.h"

#define SPLAT(value, x, y) \
	MOVL         $value, AX; \
	VMOVD        AX, x;      \
	VPBROADCASTB x, y

// WORDS puts the mask of 32 bytes in out. Adding 0x80-first moves a range to the
// bottom of the signed bytes, where one comparison finds it.
#define WORDS(offset, out) \
	VMOVDQU   offset(SI), Y0; \
	VPOR      Y0, Y7, Y7;     \
	VPOR      Y0, Y8, Y1;     \
	VPADDB    Y1, Y9, Y1;     \
	VPCMPGTB  Y1, Y10, Y1;    \
	VPADDB    Y0, Y11, Y2;    \
	VPCMPGTB  Y2, Y12, Y2;    \
	VPCMPEQB  Y0, Y13, Y3;    \
	VPOR      Y1, Y2, Y1;     \
	VPOR      Y0, Y3, Y3;     \
	VPOR      Y1, Y3, Y1;     \
	VPMOVMSKB Y1, out

// func classifyAVX2(masks []uint64, text []byte) (ascii bool)
TEXT ·classifyAVX2(SB), NOSPLIT, $0-49
	MOVQ  masks_base+0(FP), DI
	MOVQ  masks_len+8(FP), CX
	MOVQ  text_base+24(FP), SI
	VPXOR Y7, Y7, Y7           // every byte seen, ORed
	SPLAT(0x20, X8, Y8)        // the case bit
	SPLAT(0x1f, X9, Y9)        // 0x80 - 'a'
	SPLAT(0x9a, X10, Y10)      // 0x80 + 26
	SPLAT(0x50, X11, Y11)      // 0x80 - '0'
	SPLAT(0x8a, X12, Y12)      // 0x80 + 10
	SPLAT(0x5f, X13, Y13)      // '_'
	TESTQ CX, CX
	JZ    done

loop:
	WORDS(0, AX)
	WORDS(32, BX)
	MOVL AX, (DI)
	MOVL BX, 4(DI)
	ADDQ $64, SI
	ADDQ $8, DI
	DECQ CX
	JNZ  loop

done:
	VPMOVMSKB Y7, AX
	TESTL     AX, AX
	SETEQ     ascii+48(FP)
	VZEROUPPER
	RET
